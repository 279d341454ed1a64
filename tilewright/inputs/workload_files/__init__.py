"""Files of many workloads, for `tilewright recommend --from`: JSON Lines or CSV."""
