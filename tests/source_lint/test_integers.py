"""C's integer rules are the same in a kernel, in `#if` and in the optimizer's constants."""

import pytest

from tilewright.optimizer.arithmetic import evaluate

ANYWHERE = {
    "1000 & ~31": 992,
    "1 ? 2 : 3": 2,
    "0 ? 1 : 0 ? 2 : 3": 3,
    "!0 + !5": 1,
    "(1 - 8) / 2": -3,
    "(1 - 8) % 4": -3,
    "7 % -4": 3,
    "6 & 2 == 2": 0,
    "3 > 2 > 1": 0,
    "5 ^ 1": 4,
    "-1 < 0u": 0,
    "2 && 3": 1,
    "-8 >> 1": -4,
    "010 + 0b11 + 0x1'0": 27,
    "1 || 1 / 0": 1,
}
IN_CODE = {
    "(uint8_t)300": 44,
    "static_cast<unsigned char>(-1) + 1": 256,
    "(std::int8_t(200))": -56,
    "(bool)2": 1,
    "0u - 1 == 0xFFFFFFFF": 1,
    "0xFFFFFFFF + 1": 0,
    "sizeof(half) - 3 > 0": 1,
}
IN_A_CONDITION = {"0u - 1 == 0xFFFFFFFF": 0, "0xFFFFFFFF + 1": 2**32, "half == int8_t": 1}


@pytest.fixture
def count(lint):
    """The value of `N`, as the count of a copy."""
    return lambda before: lint("DataCopy(ub, xGm, N);", before).copies[0].moved_bytes // 4


@pytest.mark.parametrize(("text", "value"), (ANYWHERE | IN_CODE).items())
def test_in_code(count, text, value):
    assert evaluate(text) == value
    assert count(f"constexpr int N = ({text}) == {value} ? 8 : 16;") == 8


@pytest.mark.parametrize(("text", "value"), (ANYWHERE | IN_A_CONDITION).items())
def test_in_a_condition(count, text, value):
    assert count(f"#if ({text}) == {value}\n#define N 8\n#else\n#define N 16\n#endif") == 8


@pytest.mark.parametrize("text", ["1 << 32", "65536 * 65536", "1 +", "(1", "1 2", "(half)1"])
def test_what_has_no_value(text):
    assert evaluate(text) is None
