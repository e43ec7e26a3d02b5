import math
from datetime import timedelta
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from terraloom.errors import FieldError
from terraloom.pools import BlueGreen, DigitalOceanSurge, ForecastError, Surge, UpdatePolicy, forecast
from terraloom.pools.forecasts import split_over_zones


def bounds(result):
    return result.waves, result.least_nodes, result.peak_nodes


@pytest.mark.parametrize(("nodes", "wanted"), [(30, (10, 29, 32)), (5, (2, 4, 7))])
def test_googles_surge_examples(nodes, wanted):
    result = forecast(Surge(max_surge=2, max_unavailable=1), nodes_per_zone=[nodes])
    assert (bounds(result), result.at_once, result.duration) == (wanted, 3, None)


@pytest.mark.parametrize(
    ("unavailable", "room", "at_once"), [(0, 5, 5), (0, 2, 2), (1, 5, 6), (1, 2, 3), (1, 0, 1)]
)
def test_googles_quota_examples(unavailable, room, at_once):
    assert forecast(Surge(max_surge=5, max_unavailable=unavailable), [20], room=room).at_once == at_once


def test_a_surge_with_no_room_fails():
    with pytest.raises(ForecastError, match="cannot start"):
        forecast(Surge(max_surge=5), [20], room=0)


def test_computes_examples():
    assert split_over_zones(10, 3) == [3, 3, 4]
    assert forecast(UpdatePolicy(max_surge=10, max_unavailable=0), [12, 12, 12]).peak_nodes == 46
    assert forecast(UpdatePolicy(max_surge=0, max_unavailable="10%"), [1000]).least_nodes == 900
    assert forecast(UpdatePolicy(max_surge="80%", max_unavailable=0), [150]).peak_nodes == 150 + 120


def test_digitaloceans_example():
    result = forecast(DigitalOceanSurge(), [12])
    droplets_in_use = 5
    assert droplets_in_use + result.peak_nodes - result.nodes == 15
    assert bounds(result) == (2, 12, 22)


def test_spot_nodes_go_before_their_surge_arrives():
    assert forecast(Surge(max_surge=2, max_unavailable=1), [30], spot=True).least_nodes == 27


def test_gke_takes_at_most_a_hundred_at_once():
    assert bounds(forecast(Surge(max_surge=150), [300])) == (3, 300, 400)


def test_durations():
    assert forecast(Surge(), [3, 3], time_per_node="5m").duration == timedelta(minutes=30)
    soaking = BlueGreen(batch_node_count=2, batch_soak_duration="10m")
    assert forecast(soaking, [6], time_per_node=60).duration == timedelta(minutes=3 + 30 + 60)
    assert forecast(soaking.replace(batch_soak_duration="100h"), [6], time_per_node=0).duration.days == 7
    ready = UpdatePolicy(max_surge=1, max_unavailable=0, min_ready_sec=30)
    assert forecast(ready, [4], time_per_node=timedelta(minutes=1)).duration == timedelta(minutes=6)


def test_blue_green_batches():
    assert bounds(forecast(BlueGreen(), [2, 2])) == (4, 4, 8)
    assert forecast(BlueGreen(batch_percentage=0.29), [100]).at_once == 29
    assert forecast(BlueGreen(batch_node_count=0), [9]).waves == 1
    with pytest.raises(ForecastError, match="room for 4 more nodes"):
        forecast(BlueGreen(), [2, 2], room=3)


def test_what_does_not_roll_or_surge():
    assert bounds(forecast(UpdatePolicy(type="OPPORTUNISTIC"), [5])) == (0, 5, 5)
    assert bounds(forecast(Surge(), [0, 0])) == (0, 0, 0)
    assert bounds(forecast(UpdatePolicy(minimal_action="RESTART", max_surge=3, max_unavailable=0), [5])) == (
        5,
        4,
        5,
    )
    assert bounds(forecast(UpdatePolicy(replacement_method="RECREATE"), [2, 2])) == (2, 2, 4)


def test_it_reads_as_a_sentence():
    result = forecast(Surge(max_surge=2, max_unavailable=1), [30], time_per_node="9m")
    assert str(result) == "10 waves, between 29 and 32 nodes, about 1h30m"


def test_the_cost_does_not_grow_with_the_pool():
    assert forecast(UpdatePolicy(max_surge=3), [10**15, 10**15, 10**15]).waves == 10**15 // 2


@pytest.mark.parametrize("zones", [30, [], [-1], ["3"], [1.5], [True]])
def test_bad_zones_are_refused(zones):
    with pytest.raises(FieldError, match=r"test_forecasts.py:\d+: nodes_per_zone"):
        forecast(Surge(), zones)


def simulate(zones, limits, together):
    """Move single nodes, and count: waves, the fewest that serve, and the most that exist."""
    pools = [["old"] * nodes for nodes in zones]
    waves, least, peak = 0, sum(zones), sum(zones)
    while busy := [index for index, pool in enumerate(pools) if "old" in pool]:
        waves += 1
        serving = existing = sum(zones)
        for index in busy if together else busy[:1]:
            surge, unavailable = limits[index]
            taken = 0
            while "old" in pools[index] and taken < surge + unavailable:
                pools[index][pools[index].index("old")] = "new"
                taken += 1
                existing += taken <= surge
                serving -= taken <= unavailable
        least, peak = min(least, serving), max(peak, existing)
    return waves, least, peak


ZONES = st.lists(st.integers(0, 40), min_size=1, max_size=4)


@given(ZONES, st.integers(0, 12), st.integers(0, 12))
def test_surge_matches_a_simulation(zones, surge, unavailable):
    unavailable = unavailable if surge else unavailable or 1
    result = forecast(Surge(max_surge=surge, max_unavailable=unavailable), zones)
    assert bounds(result) == simulate(zones, [(surge, unavailable)] * len(zones), together=False)
    assert sum(phase.waves * phase.width for phase in result.phases) == sum(zones)


@given(ZONES, st.integers(0, 100), st.booleans(), st.integers(0, 100), st.booleans())
def test_instance_groups_match_a_simulation(zones, surge, surge_is_percent, down, down_is_percent):
    def deal(amount, is_percent, rounding):
        if is_percent:
            return [rounding(Fraction(amount, 100) * nodes) for nodes in zones]
        shares = [0] * len(zones)
        for turn in range(amount):
            shares[-1 - turn % len(zones)] += 1
        return shares

    policy = UpdatePolicy(
        max_surge=f"{surge}%" if surge_is_percent else surge,
        max_unavailable=f"{down}%" if down_is_percent else down,
    )
    result = forecast(policy, zones)
    zones = sorted(zones)
    pairs = zip(
        deal(surge, surge_is_percent, math.ceil), deal(down, down_is_percent, math.floor), strict=True
    )
    assert bounds(result) == simulate(zones, [pair if any(pair) else (0, 1) for pair in pairs], together=True)


@given(ZONES, st.integers(1, 100))
def test_blue_green_matches_a_simulation(zones, percent):
    blue = green = sum(zones)
    peak, batch, waves = blue + green, max(1, blue * percent // 100), 0
    while blue > 0:
        blue, waves = blue - batch, waves + 1
    assert bounds(forecast(BlueGreen(batch_percentage=percent / 100), zones)) == (waves, green, peak)
