import { useAccess } from "../api/access";
import { signOut, token } from "../api/token";
import { link, type Screen, useRoute } from "../route";
import { capitalized } from "../text/words";
import { Icon } from "../ui/Icon";
import { Name } from "../ui/values";
import { openFinder } from "./Finder";
import { toggleTheme } from "./theme";

const SCREENS: Screen[] = ["overview", "boards", "players", "queues", "keys", "history"];

const ROLE_LABELS: Record<string, string | undefined> = {
  read: "Read only",
  write: "Read and write",
};

export function Sidebar() {
  const { screen } = useRoute();
  const access = useAccess();
  const signedIn = token.get() !== "";
  return (
    <aside className="sidebar">
      <a className="brand" href={link("overview")}>
        <img src="icon.svg" alt="" /> Rung
      </a>
      <button
        type="button"
        className="find"
        aria-label="Search everything"
        aria-keyshortcuts="/"
        onClick={openFinder}
      >
        <Icon name="search" /> <span>Search</span> <kbd>/</kbd>
      </button>
      <nav aria-label="Screens">
        {SCREENS.filter((id) => id !== "history" || access.may("operator")).map((id) => (
          <a key={id} href={link(id)} aria-current={id === screen ? "page" : undefined}>
            <Icon name={id} /> {capitalized(id)}
          </a>
        ))}
      </nav>
      <div className="account">
        <div role="group" aria-label="Access">
          <strong>{signedIn ? <Name of={access.name} /> : "No token"}</strong>
          <small>
            {ROLE_LABELS[access.role] ?? capitalized(access.role)}
            {access.prefix && (
              <>
                {" "}
                · <Name of={`${access.prefix}*`} />
              </>
            )}
          </small>
        </div>
        <button
          type="button"
          className="quiet"
          aria-label="Switch between light and dark"
          title="Light or dark"
          onClick={toggleTheme}
        >
          <Icon name="theme" />
        </button>
        {signedIn && (
          <button
            type="button"
            className="quiet"
            aria-label="Sign out"
            title="Sign out"
            onClick={signOut}
          >
            <Icon name="exit" />
          </button>
        )}
      </div>
    </aside>
  );
}
