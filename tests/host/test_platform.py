"""What host code is told about a chip."""

import pytest

from cost_model.chips import Profile, find_chip
from tilewright.host.platform import platform_settings


@pytest.mark.parametrize(
    ("base", "version", "short"),
    [("910b2", "Ascend910B2", "Ascend910B"), ("910_9391", "Ascend910_9391", "Ascend910_93")],
)
def test_the_name_of_a_profile_changes_nothing(base, version, short):
    settings = platform_settings(Profile(version=1, base=base).chip("not_910_93"))
    assert settings == platform_settings(find_chip(base))
    assert (settings["version.SoC_version"], settings["version.Short_SoC_version"]) == (
        version,
        short,
    )
