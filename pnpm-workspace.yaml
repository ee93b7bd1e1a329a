packages:
  - packages/*
  - examples/*

# One command installs, builds and runs a fresh clone.
verifyDepsBeforeRun: install

ignoredBuiltDependencies:
  - esbuild
