#!/usr/bin/env node
import { join } from "node:path";
import { runBundle } from "./chunks.ts";

runBundle(join(__dirname, "bundle"), "main.cjs");
