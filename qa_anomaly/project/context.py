"""What every use case works with: the database, and who is acting."""

import getpass
import socket
from dataclasses import dataclass, field
from datetime import datetime

from qa_anomaly.project.storage.database import Database


def now() -> datetime:
    return datetime.now().astimezone()


@dataclass
class Context:
    database: Database
    operator: str = field(default_factory=getpass.getuser)
    station: str = field(default_factory=socket.gethostname)
    engineer: str = ""  # who unlocked the project, for as long as it stays unlocked

    def stamp(self) -> dict[str, str]:
        """Return the `author` and `time` columns of a new row."""
        return {"author": self.engineer or self.operator, "time": now().isoformat()}
