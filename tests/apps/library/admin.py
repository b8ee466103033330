from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path

from library.models import Book, Publisher, Review


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ("title", "publisher", "genre", "year", "in_print")
    list_filter = ("genre", "publisher", "in_print")
    list_per_page = 20
    search_fields = ("title",)
    actions = ("withdraw",)

    @admin.action(description="Mark as out of print")
    def withdraw(self, request: HttpRequest, books: QuerySet[Book]) -> None:
        self.message_user(request, f"{books.update(in_print=False)} books are now out of print.")


admin.site.register(Publisher)
admin.site.register(Review, autocomplete_fields=("book", "compared_with"))
urlpatterns = [path("admin/", admin.site.urls)]
