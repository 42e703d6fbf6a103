"""Opens the store, without the libraries that faces need."""

from facelearn.service.app.data_folder import DataFolder
from facelearn.service.settings import Settings
from facelearn.service.store.database import Database
from facelearn.service.store.dialects.postgres import Postgres
from facelearn.service.store.dialects.sqlite import Sqlite


def open_database(settings: Settings) -> Database:
    if settings.database_url:
        return Postgres(settings.database_url.get_secret_value())
    folder = DataFolder(settings.data_dir)
    folder.create()
    return Sqlite(folder.database)
