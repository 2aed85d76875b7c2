"""The version of each stored format, and the migrations that bring an older one up to date.

What a release has stored must open in every later release. A format is at version 1 until it has a migration,
and each migration raises its version by one. Data from a newer release is refused, since reading it could
lose the fields that this release does not know.

Adding a field with a default needs no migration. Nor does renaming a field in the code, provided that it
keeps its stored name with `field(name=...)`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from trotline.schemas.errors import BadMessage

Fields = dict[str, Any]
Migration = Callable[[Fields], Fields]


@dataclass(frozen=True)
class Format:
    # The first migration turns version 1 into version 2, the second turns 2 into 3, and so on.
    migrations: list[Migration] = field(default_factory=list)

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def upgrade(self, fields: Fields) -> Fields:
        """Returns the fields in the current version. Fields that have no "v" are at version 1."""
        version = fields.get("v", 1)
        if version == self.version:
            return fields
        if version not in range(1, self.version):
            fix = "write it as a number" if isinstance(version, str) else "upgrade Trotline"
            raise BadMessage(
                f"format version {version!r} is unknown to this Trotline, which reads version "
                f"{self.version}; {fix}"
            )
        for migrate in self.migrations[int(version) - 1 :]:
            fields = migrate(fields)
        return fields | {"v": self.version}


# Every message on every topic.
MESSAGE_FORMAT = Format()
# The state of a partition. Its version is stored in the partition's checkpoint, which these migrate.
STATE_FORMAT = Format()
# trotline.toml.
CONFIG_FORMAT = Format()
# The layout of the home folder. Its version is stored in home.json and kafka/node.json, which these migrate.
HOME_FORMAT = Format()
# The history of the dashboard's charts, in the home. Its version is stored in each row.
CHARTS_FORMAT = Format()
# An extraction schema, in a file or in a proposal.
SCHEMA_FORMAT = Format()

# Migrations for the values of a state table, by the table's key pattern. The state is too large to rewrite in
# one commit, so a value is migrated when it is read. A table therefore holds old and new values together, and
# its migration must leave a new one as it is. Add a migration to STATE_FORMAT with it, so that older releases
# refuse the state.
TABLE_MIGRATIONS: dict[str, Callable[[bytes], bytes]] = {}
