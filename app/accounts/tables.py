from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.roles import Role
from app.db import Table, new_id, now


class Account(Table):
    __tablename__ = "accounts"
    __table_args__ = (Index(None, "role", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("account"))
    name: Mapped[str]
    role: Mapped[Role]
    created_at: Mapped[datetime] = mapped_column(default=now)
    suspended_at: Mapped[datetime | None]
    erased_at: Mapped[datetime | None]

    keys: Mapped[list[ApiKey]] = relationship(order_by="ApiKey.id")
    login: Mapped[Login | None] = relationship(back_populates="account")

    @property
    def username(self) -> str | None:
        return self.login.username if self.login else None


class ApiKey(Table):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("key"))
    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id), index=True)
    # A key is 256 random bits, so a fast hash protects it as well as a slow one. So it does a session and a link.
    sha256: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class Login(Table):
    """An account that only programs use has none."""

    __tablename__ = "logins"

    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id), primary_key=True)
    username: Mapped[str] = mapped_column(unique=True)
    # Null from a reset until its link is used.
    password_hash: Mapped[str | None]

    account: Mapped[Account] = relationship(back_populates="login")


class BrowserSession(Table):
    __tablename__ = "browser_sessions"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id), index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class PasswordLink(Table):
    """Lets its holder choose a username and a password, once. Without an account, it creates the first admin."""

    __tablename__ = "password_links"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[str | None] = mapped_column(ForeignKey(Account.id), index=True)
    expires_at: Mapped[datetime]

    account: Mapped[Account | None] = relationship()


class Access(Table):
    """One line of the access log."""

    __tablename__ = "accesses"
    __table_args__ = (Index(None, "account_id", "id"), Index(None, "subject_id", "id"))

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("access"))
    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    action: Mapped[str]
    subject_id: Mapped[str | None]
    status: Mapped[int]
    by_key: Mapped[bool]
    address: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)

    account: Mapped[Account] = relationship(lazy="joined", innerjoin=True)

    @property
    def account_name(self) -> str:
        return self.account.name
