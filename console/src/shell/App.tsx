import { Component, type ReactNode, useEffect, useMemo, useRef } from "react";

import { Access, AccessContext } from "../api/access";
import { call, hasCode, reachable } from "../api/calls";
import { useLoad } from "../api/queries";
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
import { Dialogs } from "../ui/dialogs";
import { Empty, Loaded, Page } from "../ui/layout";
import { Toasts } from "../ui/toasts";
import { Finder } from "./Finder";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function App() {
  const secret = useStore(token);
  // Asked again and again, so that a revoked token or a lost server is noticed on any screen.
  const caller = useLoad(secret, (signal) => call("Admin.GetCaller", {}, { signal }));
  if (hasCode(caller.error, "unauthenticated")) return <SignIn expired={secret !== ""} />;
  return <Loaded query={caller}>{(data) => <Console key={secret} {...data} />}</Loaded>;
}

function Console({ name, role, prefix }: { name: string; role: string; prefix: string }) {
  const access = useMemo(() => new Access(name, role, prefix), [name, role, prefix]);
  const route = useRoute();
  const online = useStore(reachable);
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
      <main ref={main} tabIndex={-1} className={online ? undefined : "offline"}>
        {!online && (
          <p className="notice warn connection" role="alert">
            The server cannot be reached. Showing what was last seen, and reconnecting…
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
