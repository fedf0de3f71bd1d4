// The question or form that comes before a change.
import { type FormEvent, type ReactNode, useEffect, useRef, useState } from "react";

import { refresh } from "../api/queries";
import { Store, useStore } from "../store";
import { TextField } from "./fields";
import { toast } from "./toasts";

/** A form's values, by the names of its fields. One that is absent or unticked is empty. */
export interface Form {
  get: (name: string) => string;
  all: (name: string) => string[];
  /** Whether the user has left a field different from how it was first shown. */
  changed: (name: string) => boolean;
}

export interface Question {
  title: string;
  body: ReactNode;
  /** The label of the button that goes ahead. */
  verb: string;
  danger?: boolean;
  /** A word that must be typed first, for what does the most harm. */
  typed?: string;
  wide?: boolean;
  /** Whether Cancel works while it runs, by aborting `run`'s signal. */
  stoppable?: boolean;
  /** Gives the message to show. If it throws, the dialog stays open with the error. */
  run: (form: Form, signal: AbortSignal) => Promise<ReactNode>;
}

const question = new Store<Question | undefined>(undefined);
const close = () => question.set(undefined);
addEventListener("hashchange", close);

export const ask = (next: Question): void => question.set(next);

function formOf(now: FormData, first: FormData): Form {
  const all = (name: string, data = now) => data.getAll(name) as string[];
  return {
    get: (name) => all(name).at(0) ?? "",
    all,
    changed: (name) => JSON.stringify(all(name)) !== JSON.stringify(all(name, first)),
  };
}

/** A modal dialog that is open for as long as it is rendered. */
export function Modal(props: {
  label: string;
  className?: string;
  busy?: boolean;
  onClose: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={props.label}
      className={props.className}
      onClose={props.onClose}
      onCancel={(event) => {
        if (props.busy) event.preventDefault();
      }}
    >
      {props.children}
    </dialog>
  );
}

function Asking({ asked }: { asked: Question }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const [word, setWord] = useState("");
  const form = useRef<HTMLFormElement>(null);
  const first = useRef(new FormData());
  const [stop] = useState(() => new AbortController());
  useEffect(() => {
    first.current = new FormData(form.current ?? undefined);
  }, []);
  const locked = busy && !asked.stoppable;
  const cancel = () => {
    if (asked.stoppable) stop.abort();
    close();
  };

  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setError("");
    try {
      toast(await asked.run(formOf(new FormData(event.currentTarget), first.current), stop.signal));
      if (question.get() === asked) close();
    } catch (failure) {
      if (question.get() === asked) setError((failure as Error).message);
      else if (!stop.signal.aborted) toast((failure as Error).message, true);
    }
    setBusy(false);
    refresh();
  };

  return (
    <Modal
      label={asked.title}
      className={asked.wide ? "wide" : undefined}
      busy={locked}
      onClose={cancel}
    >
      <form ref={form} onSubmit={(event) => void submit(event)}>
        <h2>{asked.title}</h2>
        <div className="dialog-body">
          {asked.body}
          {asked.typed && (
            <TextField
              label={`Type “${asked.typed}” to confirm`}
              onChange={(event) => setWord(event.target.value)}
            />
          )}
        </div>
        {error && (
          <p className="notice bad" role="alert">
            {error}
          </p>
        )}
        <footer>
          <button type="button" disabled={locked} onClick={cancel}>
            {asked.verb.startsWith("Cancel") ? "Keep" : "Cancel"}
          </button>
          <button
            className={asked.danger ? "primary danger" : "primary"}
            aria-busy={busy}
            disabled={word.trim().toLowerCase() !== (asked.typed ?? "")}
          >
            {asked.verb}
          </button>
        </footer>
      </form>
    </Modal>
  );
}

export function Dialogs() {
  const asked = useStore(question);
  // A question is not left for whoever signs in next.
  useEffect(() => close, []);
  return asked && <Asking key={asked.title} asked={asked} />;
}
