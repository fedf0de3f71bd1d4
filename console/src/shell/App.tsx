import { Component, type ReactNode, useEffect, useMemo, useRef } from "react";

import { Access, AccessContext } from "../api/access";
import { call, hasCode } from "../api/calls";
import { outages, useLoad } from "../api/queries";
import { token } from "../api/token";
import { BoardList } from "../boards/BoardList";
import { BoardPage } from "../boards/BoardPage";
import { History } from "../history/History";
import { KeyList } from "../keys/KeyList";
import { KeyPage } from "../keys/KeyPage";
import { Overview } from "../overview/Overview";
import { Sampler } from "../overview/samples";
import { PlayerPage } from "../players/PlayerPage";
import { PlayerSearch } from "../players/PlayerSearch";
import { QueueList } from "../queues/QueueList";
import { QueuePage } from "../queues/QueuePage";
import { TaskPage } from "../queues/TaskPage";
import { type Route, useRoute } from "../route";
import { useStore } from "../store";
import { capitalized } from "../text/words";
import { Dialogs } from "../ui/dialogs";
import { Empty, Loaded, Page } from "../ui/layout";
import { Toasts } from "../ui/toasts";
import { Finder } from "./Finder";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

/** A server that takes longer than this to say who is calling has hung, or is cut off. */
const HEARTBEAT_TIMEOUT_MS = 5000;

export function App() {
  const secret = useStore(token);
  // Asked again and again, so that a revoked token or a lost server is noticed on any screen.
  const caller = useLoad(secret, () =>
    call("Admin.GetCaller", {}, { signal: AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS) }),
  );
  if (hasCode(caller.error, "unauthenticated")) return <SignIn expired={secret !== ""} />;
  return <Loaded query={caller}>{(data) => <Console key={secret} {...data} />}</Loaded>;
}

function Console({ name, role, prefix }: { name: string; role: string; prefix: string }) {
  const access = useMemo(() => new Access(name, role, prefix), [name, role, prefix]);
  const route = useRoute();
  const outage = useStore(outages).at(0);
  const main = useRef<HTMLElement>(null);
  const page = JSON.stringify([route.screen, route.name, route.params.task]);
  useEffect(() => {
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <AccessContext.Provider value={access}>
      <Sidebar />
      <main ref={main} tabIndex={-1} className={outage && "offline"}>
        {outage && (
          <p className="notice warn connection" role="alert">
            {capitalized(outage.message)} Showing what was last seen, and trying again…
          </p>
        )}
        <Guard key={page}>{screenAt(route)}</Guard>
      </main>
      {!prefix && <Sampler />}
      <Finder />
      <Dialogs />
      <Toasts />
    </AccessContext.Provider>
  );
}

function screenAt({ screen, name, params }: Route): ReactNode {
  switch (screen) {
    case "overview":
      return <Overview />;
    case "boards":
      return name ? <BoardPage name={name} /> : <BoardList />;
    case "players":
      return name ? <PlayerPage member={name} /> : <PlayerSearch />;
    case "queues":
      if (!name) return <QueueList />;
      return params.task ? <TaskPage queue={name} id={params.task} /> : <QueuePage name={name} />;
    case "keys":
      return name ? <KeyPage name={name} /> : <KeyList />;
    case "history":
      return <History />;
  }
  return (
    <Page title="No such page">
      <Empty icon="search" title="This link leads nowhere">
        It may have been cut short. Pick a screen, or press / to search.
      </Empty>
    </Page>
  );
}

/** Keeps a fault in one screen from blanking the whole console. */
class Guard extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon="warning" title="The console could not show this">
        {this.state.error.message}
      </Empty>
    );
  }
}
