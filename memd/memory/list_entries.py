"""List entries, and their tags."""

from memd.access.reader import Reader
from memd.access.replies import Listing, Summary, Tags
from memd.access.requests import ListRequest, Selection


def list_entries(reader: Reader, request: ListRequest) -> Listing:
    """List entries by their last update, less superseded ones and closed todos."""
    with reader.view(request) as view:
        keys, total = view.index.terms.newest(
            view.filters(request), request.limit, request.offset, reverse=request.order == "oldest"
        )
        entries = [Summary(**view.summary(each)) for each in view.index.entries(keys)]
        return Listing(entries=entries, total=total, state=view.state, notices=view.notices)


def list_tags(reader: Reader, request: Selection) -> Tags:
    """Count the entries that have each tag."""
    with reader.view(request) as view:
        counts = view.index.terms.facet(view.filters(request), "tag")
        return Tags(tags=counts, state=view.state, notices=view.notices)
