"""Imports, and what they read."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, Text, false, true

from video_pipeline.db.tables.base import metadata, partial_index
from video_pipeline.db.types import Dollars, Id, Json, Moment

catalog_import = Table(
    "catalog_import",
    metadata,
    Column("id", Id, primary_key=True),
    Column("catalog", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("imported_at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("source_sha256", Text, nullable=False),
    Column("plan_file", Text, nullable=False),
    Column("plan", Json, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("prices_until", Moment),
    Column("corrects_import_id", Id, ForeignKey("catalog_import.id")),
    Column("summary", Json, nullable=False),
    Column("is_trial", Boolean, nullable=False, server_default=false()),
    # What it does now: see `Role`. Null once it is over, and for one that was held or rejected.
    Column("role", Text),
    # When the source was last found to say this. The later of two overlapping readings wins.
    Column("read_at", Moment),
    Column("ended_by_import_id", Id),
    # Clips for products that had one before, which this import queued without `confirm`.
    Column("clips_let_through", Integer, nullable=False, server_default="0"),
    # The account that each of the plan's providers stands for.
    Column("accounts", Json),
    # By template, its fallbacks with their prices. They are sent as they stand here, while `plan` is masked.
    Column("fallbacks", Json),
    # For a preparation, the time as of which it was priced.
    Column("priced_at", Moment),
    # Its file has been deleted from the store.
    Column("is_pruned", Boolean, nullable=False, server_default=false()),
    Index("catalog_import_by_catalog", "catalog", "id"),
    Index("one_import_per_role", "role", "catalog", unique=True),
)

finding = Table(
    "finding",
    metadata,
    Column("import_id", Id, ForeignKey("catalog_import.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("row", Integer),
    Column("field", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("product_id", Text, nullable=False),
)

snapshot = Table("snapshot", metadata, Column("hash", Text, primary_key=True), Column("product", Json, nullable=False))

# One row spans all the imports that wanted a job from the same snapshot, so a quiet night adds none.
# A trial's rows stand for that trial alone.
import_job = Table(
    "import_job",
    metadata,
    Column("job_id", Id, primary_key=True),
    Column("since_import_id", Id, primary_key=True),
    Column("until_import_id", Id),
    Column("row", Integer, nullable=False),
    Column("snapshot_hash", Text, nullable=False),
    # The job is made ahead of its time, and this span does not publish it.
    Column("is_prepared", Boolean, nullable=False, server_default=false()),
)

# What each product's jobs were made from. An import passes over a product whose fingerprint is still the same.
import_product = Table(
    "import_product",
    metadata,
    Column("catalog", Text, primary_key=True),
    Column("product_id", Text, primary_key=True),
    Column("wanted_from", Id, primary_key=True),
    Column("wanted_until", Id, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("jobs", Integer, nullable=False),
    Column("findings", Json),
    # Its ids and its name in each locale, as `words.folded` gives them.
    Column("search_text", Text, nullable=False, server_default=""),
    # The earlier requests that it keeps in place of the plan's: see `imports.keeping`.
    Column("kept", Json),
    Index("import_product_by_end", "catalog", "wanted_until"),
    partial_index("import_product_kept", "catalog", "product_id", where="kept IS NOT NULL"),
)

# What an import changes in jobs and clips that exist, kept here until it is in force.
pending_terms = Table(
    "pending_terms",
    metadata,
    Column("import_id", Id, primary_key=True),
    Column("job_id", Id, primary_key=True),
    Column("shown_price", Text),
    Column("copy_finding", Text),
    Column("flagged_words", Json),
    Column("estimate_usd", Dollars),
    Column("manual_review", Boolean, nullable=False),
    Column("wants_likeness", Boolean, nullable=False, server_default=true()),
    Column("retakes", Integer, nullable=False, server_default="0"),
)

# When a held import says that a price in force stops being true.
price_end = Table(
    "price_end",
    metadata,
    Column("import_id", Id, primary_key=True),
    Column("product_id", Text, primary_key=True),
    Column("locale", Text, primary_key=True),
    Column("ends_at", Moment, nullable=False),
)

# What an image's address last gave. The address is hashed because it may be signed.
image = Table(
    "image",
    metadata,
    Column("address_hash", Text, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("etag", Text),
    Column("last_modified", Text),
    # The bytes that it gave, if they are not the stored original but the same picture encoded anew.
    Column("fetched_sha256", Text),
)

# Every picture that a product id has had, in any catalog, by the hash of its stored bytes.
product_original = Table(
    "product_original",
    metadata,
    Column("product_id", Text, primary_key=True),
    Column("sha256", Text, primary_key=True),
)

# The original that each of a product's addresses stood for at its catalog's latest import.
product_picture = Table(
    "product_picture",
    metadata,
    Column("product_id", Text, primary_key=True),
    Column("catalog", Text, primary_key=True),
    Column("address_hash", Text, primary_key=True),
    # Of the address without its query, which stays the same when a link is signed anew.
    Column("path_hash", Text, nullable=False),
    # Of the product's name and item ids. While they stay the same, a new link that fails is taken for the old one.
    Column("product_hash", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    # The bytes last found to show that original. They need no decoding when they come again.
    Column("fetched_sha256", Text, nullable=False),
)
