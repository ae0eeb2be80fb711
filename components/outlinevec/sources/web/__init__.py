"""Sources on the web: feeds, sitemaps and pages, fetched politely and behind a guard."""
