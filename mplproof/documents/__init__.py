"""File formats: TeX, Markdown, `.lemma` entries and annotations. No formula is interpreted here."""
