"""From the trees of any library, or the bins of a scorecard, to `Trees`."""
