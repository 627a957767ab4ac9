"""How the browser specs and the benchmarks start Chromium."""

import os
import shutil

FEATURES_OFF = [
    # Each new window would load two pages of the browser's own, at a cost of almost a second of CPU.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # Chromium reads only the last such list, so this repeats what matters of Playwright's.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "PaintHolding"),
    *("HttpsFirstBalancedModeAutoEnable", "ThirdPartyStoragePartitioning", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    "PreconnectToSearch",
]
QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    f"--disable-features={','.join(FEATURES_OFF)}",
]


def executable():
    """From KANDEV_CHROMIUM, else from PATH. With neither, Playwright takes its own."""
    return os.environ.get("KANDEV_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
