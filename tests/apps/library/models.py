from django.contrib.auth.models import Group, User
from django.db import models

GENRES = ["Essay", "History", "Novel", "Poetry", "Travel"]
ADJECTIVES = ["Silent", "Northern", "Broken", "Golden", "Distant", "Hidden", "Narrow", "Last"]
NOUNS = ["Harbour", "Orchard", "Bridge", "Winter", "Lantern", "Meadow", "Tide"]
PRESSES = ["Amber", "Basalt", "Copper", "Dune", "Ember", "Flint"]


class Publisher(models.Model):
    name = models.CharField(max_length=80, unique=True)
    city = models.CharField(max_length=80)

    def __str__(self) -> str:
        return str(self.name)


class Book(models.Model):
    title = models.CharField(max_length=120)
    publisher = models.ForeignKey(Publisher, on_delete=models.PROTECT)
    genre = models.CharField(max_length=20, choices=[(genre, genre) for genre in GENRES])
    year = models.PositiveIntegerField()
    acquired = models.DateField(null=True, blank=True)
    in_print = models.BooleanField(default=True)
    notes = models.TextField(blank=True)

    def __str__(self) -> str:
        return str(self.title)


class Review(models.Model):
    book = models.ForeignKey(Book, on_delete=models.CASCADE)
    compared_with = models.ManyToManyField(Book, related_name="+", blank=True)

    def __str__(self) -> str:
        return f"Review of {self.book}"


def fill_shelves() -> None:
    User.objects.create_superuser("tester", password="only-for-this-test")
    Group.objects.create(name="Librarians")
    presses = [Publisher.objects.create(name=f"{name} Press", city="Oslo") for name in PRESSES]
    titles = [f"The {adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS]
    for n, title in enumerate(titles):
        Book.objects.create(title=title, publisher=presses[n % 6], genre=GENRES[n % 5], year=1950 + n * 13 % 70)
