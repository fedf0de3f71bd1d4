import type { ReactNode } from "react";

import type { Pages } from "../api/pages";
import { Icon } from "./Icon";
import { Empty, Loaded } from "./layout";

export interface Column<Row> {
  title: ReactNode;
  cell: (row: Row) => ReactNode;
  /** A "name" takes the room that is left, and is cut to fit. A "control" is as narrow as can be. */
  kind?: "name" | "number" | "control";
  /** Left out at a phone's width. */
  minor?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  keyOf: (row: Row, index: number) => string;
  classOf?: (row: Row) => string | undefined;
}

export function Table<Row>(props: TableProps<Row> & { rows: Row[] }) {
  const columns = props.columns.filter((column) => column !== false);
  const classes = columns.map(({ kind = "", minor }) => (minor ? `${kind} minor` : kind));
  return (
    <div className="table">
      <table aria-label={props.label}>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <th key={i} scope="col" className={classes[i]}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row, index) => (
            <tr key={props.keyOf(row, index)} className={props.classOf?.(row)}>
              {columns.map((column, i) => (
                <td key={i} className={classes[i]}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  previous?: () => void;
  next?: () => void;
  previousLabel?: string;
  children: ReactNode;
}

/** Its buttons are never truly disabled, which would take the keyboard's focus from them. */
export function Pager({ previous, next, previousLabel = "Previous", children }: PagerProps) {
  return (
    <footer className="pager">
      <span className="muted">{children}</span>
      <button type="button" aria-disabled={!previous} onClick={previous}>
        <Icon name="left" /> {previousLabel}
      </button>
      <button type="button" aria-disabled={!next} onClick={next}>
        Next <Icon name="right" />
      </button>
    </footer>
  );
}

export function PagedTable<Row>(props: TableProps<Row> & { pages: Pages<Row>; empty: ReactNode }) {
  const { pages, empty, ...table } = props;
  const nothingYet = (
    <Empty icon="search" title="Nothing so far">
      There is more to look through. Next goes on from here.
    </Empty>
  );
  const noMore = <Empty icon="check" title="No more" />;
  return (
    <>
      <Loaded query={pages}>
        {(rows) => {
          if (rows.length > 0) return <Table rows={rows} {...table} />;
          return pages.next ? nothingYet : pages.previous ? noMore : empty;
        }}
      </Loaded>
      {(pages.previous ?? pages.next) && (
        <Pager
          previous={pages.previous}
          next={pages.next}
          previousLabel={pages.number ? undefined : "First"}
        >
          {pages.number ? `Page ${pages.number}` : "A later page"}
        </Pager>
      )}
    </>
  );
}
