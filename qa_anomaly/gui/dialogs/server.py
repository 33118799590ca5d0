"""Asks for a database on a PostgreSQL server, and stays open until the login has worked."""

from collections.abc import Callable
from urllib.parse import quote, unquote, urlsplit

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.widgets import button, label, show_text
from qa_anomaly.project.storage.locations import is_url


class ServerDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, action: str, advice: str, submit: Callable[["ServerDialog"], object]
    ) -> None:
        """`submit` tries to connect to `url`, and then calls `accept` or `refuse`."""
        super().__init__(parent, title, manual="sharing", kept=True)  # an answer may come after Cancel
        self._submit, self._options = submit, ""
        self.server = QLineEdit(placeholderText="Name or address; add :port unless it is 5432")
        self.database = QLineEdit(placeholderText="Each project has its own database")
        self.user = QLineEdit()
        self.password = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password, placeholderText="Leave empty if it is remembered"
        )
        self.remember = QCheckBox("&Remember the password in this computer's keyring")
        self.remember.setToolTip("Others who log in to this computer under your name can then open the project too.")
        self.problem = label(role="error", wrap=True)
        self.problem.hide()
        self._go = button(action, self._try, "primary")
        form = QFormLayout(labelAlignment=Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        fields = {"&Server": self.server, "&Database": self.database, "&User": self.user, "&Password": self.password}
        for name, field in fields.items():
            field.setAccessibleName(name.replace("&", ""))
            form.addRow(name, field)
        form.addRow("", self.remember)
        self.lay_out(label(advice, wrap=True), form, self.problem, None, action=self._go)
        self.setMinimumWidth(520)
        self.finished.connect(self.password.clear)
        self.server.editingFinished.connect(self._spread_pasted_url)

    @property
    def url(self) -> str:
        """Return the URL for connecting. It contains the password, so it must never be stored."""
        user, password, database = (quote(each, safe="") for each in self._login())
        login = f"{user}:{password}@" if password else f"{user}@" if user else ""
        return f"postgresql://{login}{self.server.text().strip()}/{database}{self._options}"

    def fill(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            return
        self.server.setText(parts.netloc.rpartition("@")[2])
        self.database.setText(unquote(parts.path.lstrip("/")))
        self.user.setText(unquote(parts.username or ""))
        self.password.setText(unquote(parts.password or ""))
        self._options = f"?{parts.query}" if parts.query else ""

    def refuse(self, error: QaError) -> None:
        self._go.setEnabled(True)
        show_text(self.problem, str(error))
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _login(self) -> tuple[str, str, str]:
        return self.user.text().strip(), self.password.text(), self.database.text().strip()

    def _spread_pasted_url(self) -> None:
        if is_url(self.server.text()):
            self.fill(self.server.text().strip())

    def _try(self) -> None:
        self._spread_pasted_url()
        if empty := [each for each in (self.server, self.database) if not each.text().strip()]:
            self.refuse(QaError(f"Name the {empty[0].accessibleName().lower()}."))
            empty[0].setFocus()
            return
        self.problem.hide()
        self._go.setEnabled(False)
        self._submit(self)
