"""Makes up the shop in ../shop, and works out in plain Python what each report must print for it, in ../expected.

The data has what trips a report up: ties, repeat visits, refunds, guests, unknown products, months and years without
sales, NULLs, and columns under their other names. Run it as `python3 testdata/make_shop`.
"""

import books
import export
import funnels
import mall

# All share one stream of random numbers, so a new step goes at the end.
mall.actions()
mall.comments()
books.orders_by_time()
funnels.pages()
books.merge_branches()
mall.users()
funnels.events()
export.orders()
