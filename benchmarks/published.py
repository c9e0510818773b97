"""The published method on the Bladon pigeons, for comparison with the paper's claims.

python benchmarks/published.py ../shared/data/bladon
"""

import sys

import pilotage

tracks = pilotage.read_tracks(sys.argv[1], pattern="{site}_{animal}_{release}")
for published in (True, False):
    results = pilotage.analyse_routes(tracks, published=published, controls="none")
    learning, converged = results.learning, results.diagnostics["converged"]
    print(f"published={published}: {converged.sum()} of {len(converged)} fits converged")
    for measure in ("mig_bits", "route_gain_bits"):
        early, late = (
            learning.query(f"{a} <= release <= {b}")[measure] for a, b in ((3, 7), (16, 24))
        )
        trend = learning[measure].corr(learning["release"], method="spearman")
        print(f"  {measure}: {early.median():.1f} at 3-7, {late.median():.1f} at 16-24", end="")
        print(f"; rank correlation with release {trend:.2f}")
    print("  largest Monte Carlo error:", learning[["mig_mcse", "route_gain_mcse"]].max(axis=None))
    print("  waypoints:", list(results.routes["n_waypoints"]))
