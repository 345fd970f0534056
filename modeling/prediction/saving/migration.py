"""Older formats of `model.json`, brought up to the present one."""

from typing import Any

from cohortwise.modeling.data.codes import MOST_CODES


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    for step in (_from_format_1, _from_format_2, _from_format_3)[manifest["format_version"] - 1 :]:
        manifest = step(manifest)
    return manifest


def _from_format_3(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 3 is as published under any convention that looks ahead, and names those set alone."""
    provenance = manifest["provenance"]
    as_published = provenance["as_published"] and not provenance.get("conventions")
    return manifest | {"provenance": provenance | {"as_published": as_published}}


def _from_format_2(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 2 names no adapter for what skops saves, and keeps every stay only as published."""
    if manifest["algorithm"] in ("decision_tree", "adaboost", "neural_network", "knn", "svm"):
        manifest["classifier_format"] = manifest["algorithm"]
    provenance = manifest["provenance"]
    return manifest | {"provenance": provenance | {"at_risk_only": not provenance["as_published"]}}


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 records neither the threshold's rule nor the inputs' codes, but shows both."""
    threshold = manifest["threshold"]
    if round(threshold, 4) == threshold:  # Youden's is a patient's risk, and has every digit
        rule = "fixed"
    else:
        events = threshold * manifest["training_rows"]
        rule = "prevalence" if abs(events - manifest["training_events"]) < 1e-6 else "youden"
    spreads = {
        item["name"]: (spread := manifest["spreads"][item["name"]]) | _codes(item, spread)
        for item in manifest["inputs"]
    }
    unmoved = manifest["recalibrations"] if rule == "fixed" else ()
    event, label = manifest["origin"].get("event"), manifest["outcome_label"]
    is_plain = event is None or event.casefold() in ("1", "1.0", "yes", "y", "true", "t")
    return manifest | {
        "outcome_label": label if is_plain else f"{label} = {event}",
        "origin": manifest["origin"] | {"threshold_rule": rule},
        "thresholds": dict.fromkeys(unmoved, threshold),
        "spreads": spreads,
    }


def _codes(item: dict[str, Any], spread: dict[str, Any]) -> dict[str, Any]:
    (low, high), quartiles = item["usual"], spread["quartiles"]
    if not quartiles or high - low >= MOST_CODES or any(x % 1 for x in (low, high, *quartiles)):
        return {}
    # Only a column of two values has so great a variance for its mean.
    greatest = (spread["mean"] - low) * (high - spread["mean"])
    if high - low == 1 and 0 < greatest <= spread["variance"] < 1.03 * greatest:
        return {"codes": {"lowest": low, "highest": high, "listed": [low, high]}}
    ends = {"lowest": (item["low"], quartiles[0]), "highest": (item["high"], quartiles[-1])}
    return {"codes": {end: value for end, (value, quartile) in ends.items() if value == quartile}}
