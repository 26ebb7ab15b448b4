"""List entries, and their tags."""

from memd.access.reader import Reader
from memd.access.replies import Listing, Summary, Tags
from memd.access.requests import ListRequest, Selection


def list_entries(reader: Reader, request: ListRequest) -> Listing:
    """List entries by their last update, less superseded ones and closed todos."""
    with reader.view(request) as view:
        filters, oldest_first = view.filters(request), request.order == "oldest"
        page, total = view.index.page(
            filters, request.limit, request.offset, oldest_first=oldest_first
        )
        entries = [Summary(**view.summary(each)) for each in page]
        return Listing(entries=entries, total=total, state=view.state, notices=view.notices)


def list_tags(reader: Reader, request: Selection) -> Tags:
    """Count the entries that have each tag."""
    with reader.view(request) as view:
        counts = view.counts(view.filters(request), "tag")
        return Tags(tags=counts, state=view.state, notices=view.notices)
