"""A browser for notebooks and scripts: ``from tabyard import browser``."""

from ._page import Dom, Element, Event, PageInfo, Screenshot, Size, Tab
from ._wire import TabyardError

__all__ = ["Dom", "Element", "Event", "PageInfo", "Screenshot", "Size", "Tab", "TabyardError"]
