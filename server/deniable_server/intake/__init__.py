"""Taking reports: decode, check against the design, commit in groups, and only then acknowledge."""
