"""A deliberately unusual global git configuration. Each value is one that git documents and some people set."""

UNUSUAL = """
[add]
    ignoreErrors = true
[advice]
    detachedHead = false
[alias]
    st = status --short
[apply]
    whitespace = error
[branch]
    autoSetupMerge = always
    autoSetupRebase = always
    sort = -committerdate
[checkout]
    defaultRemote = upstream
[clone]
    defaultRemoteName = upstream
[color]
    ui = always
    diff = always
    status = always
    branch = always
[column]
    ui = always
[commit]
    cleanup = scissors
    verbose = true
[core]
    abbrev = 12
    bigFileThreshold = 1k
    checkStat = minimal
    commentChar = ";"
    editor = false
    pager = false
    quotePath = true
    safecrlf = true
    splitIndex = true
    trustCtime = false
    untrackedCache = true
[diff]
    algorithm = patience
    context = 0
    external = false
    ignoreSubmodules = all
    interHunkContext = 10
    mnemonicPrefix = true
    noprefix = true
    relative = true
    renameLimit = 1
    renames = false
    submodule = log
    suppressBlankEmpty = true
[fetch]
    prune = true
[format]
    pretty = fuller
[grep]
    fullName = true
    lineNumber = true
    patternType = fixed
[i18n]
    logOutputEncoding = ISO-8859-1
[index]
    version = 4
[init]
    defaultBranch = develop
[log]
    date = relative
    decorate = full
    follow = true
    showRoot = false
    showSignature = true
[merge]
    autoStash = true
    conflictStyle = zdiff3
    ff = false
    log = true
[pull]
    rebase = true
[push]
    default = nothing
    followTags = true
[rerere]
    enabled = true
[status]
    branch = true
    renames = copies
    short = true
    showUntrackedFiles = no
    submoduleSummary = true
[submodule]
    recurse = true
"""
