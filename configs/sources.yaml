# Sources beside those in params.yaml, with the same keys (see the sources page of the manual).
# To switch one on, remove the "# " before it.
#
# These addresses were not polled when the list was written, so some may have moved:
# `outlinevec ingest` names any that fail. Each site's own terms apply to its posts.

## Vendors' research
# - {name: talos, path: "https://blog.talosintelligence.com/rss/"}
# - {name: unit42, path: "https://unit42.paloaltonetworks.com/feed/"}
# - {name: securelist, path: "https://securelist.com/feed/"}
# - {name: welivesecurity, path: "https://www.welivesecurity.com/en/rss/feed/"}
# - {name: microsoft-security, path: "https://www.microsoft.com/en-us/security/blog/feed/"}
# - {name: check-point-research, path: "https://research.checkpoint.com/feed/"}
# - {name: sentinel-labs, path: "https://www.sentinelone.com/labs/feed/"}
# - {name: elastic-security-labs, path: "https://www.elastic.co/security-labs/rss/feed.xml"}
# - {name: red-canary, path: "https://redcanary.com/feed/"}
# - {name: trail-of-bits, path: "https://blog.trailofbits.com/feed/"}

## Incident reports and advisories
# - {name: dfir-report, path: "https://thedfirreport.com/feed/"}
# - {name: sans-isc, path: "https://isc.sans.edu/rssfeed_full.xml"}
# - {name: cisa-advisories, path: "https://www.cisa.gov/cybersecurity-advisories/all.xml"}
# - {name: jpcert, path: "https://blogs.jpcert.or.jp/en/atom.xml"}
# - {name: citizen-lab, path: "https://citizenlab.ca/feed/"}

## News and comment
# - {name: krebs, path: "https://krebsonsecurity.com/feed/"}
# - {name: schneier, path: "https://www.schneier.com/feed/atom/"}
# - {name: bleeping-computer, path: "https://www.bleepingcomputer.com/feed/"}

## Reference: a sitemap of some thousand pages, which takes several polls
# - {name: attack-site, path: "https://attack.mitre.org/sitemap.xml"}
