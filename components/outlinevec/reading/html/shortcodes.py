"""WordPress's shortcodes, which it leaves in its exports and in pages whose plug-in is gone."""

import re

_SHORTCODE = re.compile(
    r"<(pre|code|script|textarea)\b.*?</\1>"
    r"|\[(?:wp_)?caption\b(?P<settings>[^\[\]]{0,1000})\](?P<caption>.{0,3000}?)\[/(?:wp_)?caption\]"
    r"|\[(embed|video|audio)\b[^\[\]]{0,500}\][^\[\]]{0,500}\[/\4\]"
    r"|\[(sourcecode|code(?= \w+=))\b[^\[\]]{0,200}\](?P<listing>.{0,20000}?)\[/\5\]"
    r"|\[/?(?:gallery(?= \w+=)|dropcap|(?:vc|et_pb|su|fusion)_\w+)[^\[\]]{0,1000}\]",
    re.S,
)
_ANY_SHORTCODE = re.compile(
    r"\[(?:(?:wp_)?caption|embed|video|audio|gallery|code |sourcecode|dropcap"
    r"|vc_|et_pb_|su_|fusion_)"
)


def without_shortcodes(html: str) -> str:
    return _SHORTCODE.sub(_replaced, html) if _ANY_SHORTCODE.search(html) else html


def _replaced(found: re.Match[str]) -> str:
    if found["listing"] is not None:
        return f"<pre>{found['listing']}</pre>"
    if found["caption"] is None:
        return found[0] if found[1] else ""
    stated = re.search(r"""caption=(?:"|&quot;)(.*?)(?:"|&quot;)""", found["settings"])
    return f"<figcaption>{stated[1] if stated else ''}{found['caption']}</figcaption>"
