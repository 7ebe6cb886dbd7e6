"""How many words someone had to read. It errs low, since a finisher may be excluded by it."""

from collections import Counter, defaultdict
from functools import reduce
from operator import and_

from survey.domain.taking_part.blocks import PAGES
from survey.domain.taking_part.order import Order

PAGES_SAMPLED = 6  # of each kind, so that a long study takes no longer to count
MOST_FOR_A_REPEATED_PAGE = 60  # a long case can honestly be skimmed


def words_to_read(order: Order) -> int:
    """What pages of one kind share, such as the questions under every case, counts once."""
    positions = defaultdict(list)
    for position, slot in enumerate(order.slots, 1):
        if PAGES[slot["kind"]].is_counted(slot):
            positions[slot["kind"]].append(position)
    total = 0.0
    for own in positions.values():
        sampled = own[:: -(-len(own) // PAGES_SAMPLED)]
        pages = [Counter(order.page_at(position).words()) for position in sampled]
        shared = reduce(and_, pages).total()
        new = [min(page.total() - shared, MOST_FOR_A_REPEATED_PAGE) for page in pages]
        total += shared + len(own) * sum(new) / len(new)
    return round(total)
