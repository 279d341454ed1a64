"""Matrix multiplication on the cube: its request type, lowering, space and TCubeTiling."""
