"""Line icons on a 24-unit grid, as SVG paths."""

CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18"

ICONS = {
    "alert": "M12 4 2.5 20h19zM12 10v4.5M12 17.4v.1",
    "archive": "M3 5h18v4H3zM5 9v10h14V9M10 13h4",
    "arrow": "M5 12h14M13 6l6 6-6 6",
    "back": "m14 6-6 6 6 6",
    "board": "M4 4h4v16H4zM10 4h4v9h-4zM16 4h4v13h-4z",
    "bot": "M5 9h14v10H5zM12 9V5M9.5 13v2M14.5 13v2M2 13v2M22 13v2",
    "branch": "M7 3v12M7 15a3 3 0 1 0 0 6 3 3 0 0 0 0-6M17 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6M17 10c0 4-3 7-7 8",
    "check": "m5 13 4.5 4.5L19 7",
    "close": "m6 6 12 12M18 6 6 18",
    "down": "m6 9 6 6 6-6",
    "edit": "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
    "file": "M6 3h8l5 5v13H6zM14 3v5h5",
    "folder": "M3 6h6l2 2h10v11H3z",
    "image": "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 8.5v.1",
    "inbox": "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
    "question": f"{CIRCLE}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.9v.1",
    "info": f"{CIRCLE}M12 11v5M12 7.9v.1",
    "key": "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.5 12.5 20 4M16 8l3 3",
    "more": "M5 11.5v1M12 11.5v1M19 11.5v1M4.5 12h1M11.5 12h1M18.5 12h1",
    "next": "m10 6 6 6-6 6",
    "play": "M7 5v14l12-7z",
    "plus": "M12 5v14M5 12h14",
    "retry": "M20 12a8 8 0 1 1-2.5-5.8L20 9M20 4v5h-5",
    "search": "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5",
    "send": "M12 19V5M6 11l6-6 6 6",
    "settings": "M4 7h9M19 7h1M4 17h1M11 17h9M16 4.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5"
    "M8 14.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
    "shield": "M12 3 4.5 6v6c0 4.5 3 7.5 7.5 9 4.5-1.5 7.5-4.5 7.5-9V6z",
    "stop": "M6 6h12v12H6z",
    "terminal": "m5 7 5 5-5 5M13 17h6",
    "tool": "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
}
