import { Component, type ComponentChildren, createRef } from "preact";

/** What a row that is not drawn counts for: the least that one takes. Only the scroll bar shows the error. */
const ROW_PX = 20;
const SPARE_ROWS = 16;
const AT_END_PX = 4;

interface Props<Row> {
  rows: Row[];
  /** One element of it has `data-id`. */
  draw: (row: Row, index: number) => ComponentChildren;
  /** The fewest lines of text that a row takes. */
  linesOf: (row: Row) => number;
  /** The id of the row to open on. Without it, the list opens at its end. */
  chosen?: string;
  /** While it is true, a press of a button in the list keeps the reader's place. */
  isLoading: boolean;
  /** With the id of the first row in sight, or null at the end. */
  onMove: (id: string | null) => void;
  before: ComponentChildren;
  after: ComponentChildren;
}

/** The row that stays put while others come, go, and turn out higher than was guessed. */
interface Anchor {
  id: string;
  index: number;
  /** From the top of the box. */
  top: number;
}

/** Draws only the rows in sight, whatever their heights. It stays at its end until the reader scrolls away. */
export class VirtualList<Row extends { id: string }> extends Component<Props<Row>> {
  private readonly box = createRef<HTMLDivElement>();
  private anchor: Anchor = { id: this.props.chosen ?? "", index: 0, top: innerHeight / 3 };
  private isAtEnd = !this.props.rows.some(({ id }) => id === this.props.chosen);
  private drawn = { rows: [] as Row[], start: 0, end: 0, around: 0 };
  /** As this list left it. Any other value is the reader's doing. */
  private scrollTop = 0;

  override componentDidMount(): void {
    this.componentDidUpdate();
  }

  override componentDidUpdate(): void {
    const box = this.box.current;
    if (!box) return;
    const row = box.querySelector<HTMLElement>(`[data-id="${CSS.escape(this.anchor.id)}"]`);
    const wanted = this.isAtEnd ? box.scrollHeight : row ? row.offsetTop - this.anchor.top : box.scrollTop;
    // Setting it ends a smooth scroll.
    if (Math.abs(wanted - box.scrollTop) >= 1) box.scrollTop = wanted;
    this.readPlace(box, this.isAtEnd || !this.props.isLoading);
  }

  goToEnd(): void {
    this.noticeScrolling();
    this.isAtEnd = true;
    this.forceUpdate();
  }

  private readPlace(box: HTMLElement, mayBeAtEnd: boolean): void {
    this.scrollTop = box.scrollTop;
    this.isAtEnd = mayBeAtEnd && box.scrollHeight - box.scrollTop - box.clientHeight < AT_END_PX;
    const { rows, start, end } = this.drawn;
    const elements = [...box.querySelectorAll<HTMLElement>("[data-id]")];
    const topOf = (element?: HTMLElement) => (element?.offsetTop ?? 0) - box.scrollTop;
    const inSight = elements.findIndex((element) => topOf(element) + element.offsetHeight > 0);
    let [index, top] = [start + inSight, topOf(elements[inSight])];
    // A jump has landed among rows that are not drawn.
    if (inSight < 0) [index, top] = [end - 1 - Math.ceil(topOf(elements.at(-1)) / ROW_PX), 0];
    else if (inSight === 0 && start > 0 && top > box.clientHeight) {
      const skipped = Math.min(start, Math.floor(top / ROW_PX));
      [index, top] = [start - skipped, top - skipped * ROW_PX];
    }
    index = Math.min(index, rows.length - 1);
    // After a jump to the very top, the box stays there, whatever stands above the first row.
    const hasJumpedToTop = box.scrollTop === 0 && start > 0;
    this.anchor = { id: hasJumpedToTop ? "" : (rows[index]?.id ?? ""), index, top };
    this.props.onMove(this.isAtEnd ? null : this.anchor.id);
  }

  /** Returns whether the reader has scrolled. The event that says so can come after the next draw. */
  private noticeScrolling(): boolean {
    const box = this.box.current;
    if (!box || box.scrollTop === this.scrollTop) return false;
    this.readPlace(box, true);
    return true;
  }

  private readonly onScroll = () => {
    if (!this.noticeScrolling()) return;
    if (this.isAtEnd || Math.abs(this.anchor.index - this.drawn.around) > SPARE_ROWS / 2) this.forceUpdate();
  };

  private readonly onClick = ({ target }: MouseEvent) => {
    this.noticeScrolling();
    if (target instanceof HTMLButtonElement) this.isAtEnd = false;
  };

  private readonly onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Home" && event.key !== "End") return;
    // The browser's smooth scroll would end at the first row that is drawn on the way.
    event.preventDefault();
    if (event.key === "End") this.goToEnd();
    else this.box.current?.scrollTo(0, 0);
  };

  private rowsOnScreen(from: number, step: 1 | -1): number {
    const { rows, linesOf } = this.props;
    let count = 0;
    for (let left = innerHeight; left > 0; count++) {
      const row = rows[from + count * step];
      left -= ROW_PX * (row ? linesOf(row) : 1);
    }
    return count;
  }

  private chooseRows(rows: Row[]): void {
    const { id, index, top } = this.anchor;
    const found = rows[index]?.id === id || this.isAtEnd ? index : rows.findIndex((row) => row.id === id);
    const place = found < 0 ? Math.min(index, rows.length - 1) : found;
    const inSight = this.isAtEnd ? this.rowsOnScreen(rows.length - 1, -1) : this.rowsOnScreen(place, 1);
    const around = this.isAtEnd ? rows.length - inSight : place;
    const start = Math.max(0, around - SPARE_ROWS - (this.isAtEnd ? 0 : Math.max(0, Math.ceil(top / ROW_PX))));
    this.drawn = { rows, start, end: Math.min(rows.length, around + inSight + SPARE_ROWS), around };
  }

  render({ rows, draw, before, after }: Props<Row>) {
    this.noticeScrolling();
    this.chooseRows(rows);
    const { start, end } = this.drawn;
    return (
      <div
        class="lines"
        role="group"
        aria-label="Log lines"
        tabIndex={0}
        ref={this.box}
        onScroll={this.onScroll}
        onClickCapture={this.onClick}
        onKeyDown={this.onKeyDown}
      >
        {before}
        <div style={{ height: start * ROW_PX }} />
        {rows.slice(start, end).map((row, i) => draw(row, start + i))}
        <div style={{ height: (rows.length - end) * ROW_PX }} />
        {after}
      </div>
    );
  }
}
