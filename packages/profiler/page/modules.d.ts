declare module "*.css";

/** The part of the library that the page uses. It ships no types. */
declare module "d3-flame-graph" {
  import type { Selection } from "d3-selection";

  interface FlameGraph<Data> {
    (selection: Selection<HTMLDivElement, Data, null, undefined>): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    transitionDuration(milliseconds: number): this;
    resetHeightOnZoom(enabled: boolean): this;
    inverted(rootAtTop: boolean): this;
    setLabelHandler(label: (node: { data: Data }) => string): this;
    setColorMapper(colour: (node: { data: Data; highlight?: boolean }) => string): this;
    onHover(listener: (node: { data: Data }) => void): this;
  }

  export default function flamegraph<Data>(): FlameGraph<Data>;
}
