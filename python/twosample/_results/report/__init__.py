"""Results as HTML. `markup`, `svg`, `parts` and `page` serve any result; `of_test` fills them."""
