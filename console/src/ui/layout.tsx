// The parts that every screen is made of.
import { Fragment, type ReactNode, useEffect } from "react";

import { hasCode } from "../api/calls";
import { type Query, refresh } from "../api/queries";
import { link, type Screen } from "../route";
import { capitalized } from "../text/words";
import { Icon, type IconName } from "./Icon";
import { Name, type Tone } from "./values";

interface PageProps {
  title: string;
  /** The screen, and the thing in it, that this page lies under. */
  under?: [Screen, string?];
  badges?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, under, badges, summary, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · Rung`;
  }, [title]);
  return (
    <>
      <header className="page-header">
        <div>
          {under && (
            <nav className="crumbs" aria-label="Breadcrumb">
              <a href={link(under[0])}>{capitalized(under[0])}</a>
              {under[1] && <Name of={under[1]} href={link(...under)} />}
            </nav>
          )}
          <div className="title">
            <h1>
              <Name of={title} />
            </h1>
            {badges}
          </div>
          {summary && <p className="muted">{summary}</p>}
        </div>
        <div className="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

interface CardProps {
  title?: ReactNode;
  /** At the right of the title, or in its place. */
  tools?: ReactNode;
  children: ReactNode;
}

export function Card({ title, tools, children }: CardProps) {
  return (
    <section className="card">
      {(title ?? tools) && (
        <header>
          {title && <h2>{title}</h2>}
          {tools}
        </header>
      )}
      {children}
    </section>
  );
}

interface StatProps {
  label: string;
  note?: ReactNode;
  tone?: Tone;
  children: ReactNode;
}

export function Stat({ label, note, tone, children }: StatProps) {
  return (
    <div className="stat" role="group" aria-label={label}>
      <span className="muted">{label}</span>
      <strong className={tone && `toned ${tone}`}>{children}</strong>
      {note && <small className="muted">{note}</small>}
    </div>
  );
}

/** A list of labels and values. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  const known = Object.entries(of).filter(([, value]) => value === 0 || Boolean(value));
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export interface Tab {
  id: string;
  label: ReactNode;
  href: string;
}

export function Tabs({ tabs, current }: { tabs: Tab[]; current: string }) {
  return (
    <nav className="tabs" aria-label="Sections">
      {tabs.map(({ id, label, href }) => (
        <a key={id} href={href} aria-current={id === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  /** A command that would put something here. */
  command?: string;
  children?: ReactNode;
}

export function Empty({ icon, title, command, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
      {command && <code>{command}</code>}
    </div>
  );
}

export function Problem({ error }: { error: Error }) {
  const denied = hasCode(error, "permission_denied");
  const missing = hasCode(error, "not_found");
  const title = denied
    ? "Your token may not see this"
    : missing
      ? "Not found"
      : "This did not load";
  return (
    <div className="empty" role="alert">
      <Icon name={denied ? "lock" : missing ? "search" : "warning"} />
      <h3>{title}</h3>
      <p>{error.message}</p>
      {!denied && !missing && (
        <button type="button" onClick={refresh}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Shows a query's data once it is there, and until then its progress or its error. */
export function Loaded<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <Problem error={query.error} />;
  return (
    <div className="skeleton" role="progressbar" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}
