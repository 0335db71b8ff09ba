"""What a product's page shows for each category that it is in."""

from collections import Counter

from publisher.database import Record
from publisher.site.answers import SHOWN, sentence_of
from publisher.site.view import View, group

SENTENCES = 3
"""For each platform."""
SOURCES = 8


class CategoryEvidence:
    """Read once for a category, then asked about each of its products."""

    def __init__(self, view: View, category: str) -> None:
        self._index = index = view.index
        self._mentions = group(
            index.rows(
                f"""SELECT id, platform, prompt_id, answered_at, mentions.product_slug,
                    {SHOWN} AS shown, picks.rule NOT NULL AS picked
                FROM runs JOIN mentions ON mentions.run_id = id
                LEFT JOIN picks ON picks.run_id = id AND picks.product_slug = mentions.product_slug
                WHERE category = ? AND eligible ORDER BY answered_at DESC, id""",
                category,
            ),
            "product_slug",
        )
        cited = """SELECT DISTINCT id, domain FROM runs JOIN citations ON run_id = id
            WHERE category = ? AND eligible AND citations_complete AND domain NOT NULL ORDER BY 2"""
        self._cited = group(index.rows(cited, category), "id")
        self._cuts, self._measures = (
            group(index.rows(f"SELECT * FROM {table} WHERE category = ?", category), "product_slug")
            for table in ("cuts", "measures")
        )

    def about(self, slug: str) -> Record:
        mentions = self._mentions.get(slug, [])
        shown = [mention for mention in mentions if mention["shown"]]
        domains = Counter(row["domain"] for m in mentions for row in self._cited.get(m["id"], []))
        return {
            "cuts": group(self._cuts.get(slug, []), "cut", "value", "platform"),
            "measures": group(self._measures.get(slug, []), "measure", "platform"),
            "examples": group(shown, "prompt_id", "platform"),
            "sentences": {
                platform: self._sentences(slug, found)
                for platform, found in group(shown, "platform").items()
            },
            "sources": domains.most_common(SOURCES),
        }

    def _sentences(self, slug: str, mentions: list[Record]) -> list[Record]:
        """The newest for each of the first few prompts: by rule, so nobody chooses the quotes."""
        newest = [found[0] for found in group(mentions, "prompt_id").values()][:SENTENCES]
        query = """SELECT answer, spans.* FROM runs JOIN spans ON run_id = id
            WHERE id = ? AND product_slug = ? ORDER BY span_start LIMIT 1"""
        return [
            m | {"html": sentence_of(**self._index.rows(query, m["id"], slug)[0])} for m in newest
        ]
