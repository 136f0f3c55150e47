#!/usr/bin/env bash
# Fetches from Debian into the current folder, without touching the system's list of sources.

# Unpacks a source package into a folder of the same name.
fetch_source() {
  [[ -d $1 ]] && return
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/apt/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
  if [[ ! -d apt/lists ]]; then
    mkdir -p apt/lists/partial
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' | sort -u >apt/sources.list
    "${apt[@]}" update
  fi
  "${apt[@]}" source --download-only "$1"
  dpkg-source --no-check -x "$1"_*.dsc "$1" >/dev/null
}

# Unpacks a binary package into a folder of the same name.
fetch_binary() {
  [[ -d $1 ]] && return
  apt-get -qq download "$1"
  dpkg-deb -x "$1"_*.deb "$1"
}
