"""`terraloom drain`: what an upgrade that the cloud starts by itself would do to a pool's pods."""

from __future__ import annotations

from dataclasses import replace

import click

from terraloom._support.collector import collector_paused
from terraloom.cli import options
from terraloom.cli.arguments import argument, flag, option, texts
from terraloom.cli.clusters import named_clusters
from terraloom.cli.display.drain import show_drain
from terraloom.errors import did_you_mean
from terraloom.plans.findings import Waivers
from terraloom.pools.drain.check import check_drain
from terraloom.pools.drain.review import all_clear, for_gate, load
from terraloom.pools.drain.rules import RULES
from terraloom.pools.drain.upgrade import upgrade_of
from terraloom.pools.review.planned import SPOT_UPGRADES, UPGRADES


class Drain(options.Json):
    pool: str = argument(metavar="POOL")
    cluster = texts("--cluster", "FILE", "The output of `kubectl get ... -o json`, or - for standard input.")
    kube_context = texts("--kube-context", "NAME", "List the cluster with kubectl. Nothing is changed.")
    surge: int | None = option("--surge", type=click.IntRange(0), metavar="N", help="New nodes made ahead.")
    at_once: int | None = option(
        "--at-once", type=click.IntRange(1), metavar="N", help="Nodes drained together."
    )
    waive = texts("--waive", "POOL[.WORKLOAD]=RULE", "Set a rule aside. Repeat for more.")
    markdown = flag("--markdown", "Print a comment for a pull request.")


@Drain.command("drain")
@collector_paused()
def command(given: Drain) -> int:
    """Show what an upgrade of a node pool would do to its pods.

    POOL is the pool's name in GKE, EKS, AKS or DigitalOcean, or LABEL=VALUE for any nodes. The upgrade has
    that cloud's default settings. Nothing is drained. Exits with 3 if harm is certain.
    """
    if given.as_json and given.markdown:
        raise click.UsageError("Give either --json or --markdown.")
    if len(given.cluster) + len(given.kube_context) != 1:
        raise click.UsageError("Give one --cluster FILE or one --kube-context NAME.")
    waivers = [value.rpartition("=")[::2] for value in given.waive]
    for address, rule in waivers:
        if not address or rule not in RULES:
            hint = did_you_mean(rule, RULES) if address else "write POOL=RULE."
            raise click.BadParameter(hint, param_hint="--waive")
    (source,) = named_clusters(given.cluster, given.kube_context).values()
    cluster = load(source)
    change = upgrade_of(cluster, given.pool, UPGRADES, SPOT_UPGRADES)
    surge = change.surge if given.surge is None else given.surge
    change = replace(change, surge=surge, at_once=given.at_once or change.at_once)

    waived = Waivers({}, waivers)
    found = [for_gate(change.pool, each) for each in check_drain(cluster, change)]
    found += all_clear([change.pool], found)
    found = [each._replace(lifted=True) if waived.cover(each) else each for each in found]
    show_drain(change, found, as_json=given.as_json, markdown=given.markdown)
    return options.STOPPED if any(each.stops for each in found) else 0
