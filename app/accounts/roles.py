from enum import StrEnum


class Role(StrEnum):
    ARTIST = "artist"
    REGULATOR = "regulator"
    ADMIN = "admin"
