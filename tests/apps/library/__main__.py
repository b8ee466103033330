import sys

import django
from django.conf import settings
from django.core.management import call_command

CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]

port, database = sys.argv[1:]
settings.configure(
    DEBUG=True,
    SECRET_KEY="only-for-this-test",
    ROOT_URLCONF="library.admin",
    STATIC_URL="static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
    INSTALLED_APPS=[*(f"django.contrib.{name}" for name in CONTRIB), "library"],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
)
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)

from library.models import fill_shelves

fill_shelves()
call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)
