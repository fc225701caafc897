from fdc_tracking.wording import number


def test_scores_that_differ_by_rounding_alone_read_the_same():
    low, high = 0.8575 - 1e-16, 0.8575 + 2e-16
    assert low != high
    assert number(low, high) == number(high, low)
