import {
  type InputHTMLAttributes,
  type ReactNode,
  type SelectHTMLAttributes,
  useEffect,
  useId,
  useState,
} from "react";

import { setParams, useRoute } from "../route";
import { Icon } from "./Icon";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

/** For names and ids, which a browser must not complete or correct. */
export const VERBATIM = {
  autoComplete: "off",
  autoCapitalize: "off",
  autoCorrect: "off",
  spellCheck: false,
};

function Field({ label, hint, control }: Labelled & { control: (ids: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hint ? `${id}hint` : undefined })}
      {hint && <small id={`${id}hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({
  label,
  hint,
  ...input
}: Labelled & InputHTMLAttributes<HTMLInputElement>) {
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <input {...VERBATIM} {...ids} {...input} />}
    />
  );
}

export function TextArea({ label, hint, name }: Labelled & { name: string }) {
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <textarea {...VERBATIM} {...ids} name={name} rows={4} />}
    />
  );
}

/** `options` has a label for each value. */
type SelectProps = {
  options: Record<string, string> | string[][];
} & SelectHTMLAttributes<HTMLSelectElement>;

export function Select({ options, ...select }: SelectProps) {
  return (
    <select {...select}>
      {(Array.isArray(options) ? options : Object.entries(options)).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, hint, ...select }: Labelled & SelectProps) {
  return <Field label={label} hint={hint} control={(ids) => <Select {...ids} {...select} />} />;
}

export function Checkbox({
  label,
  hint,
  ...input
}: Labelled & InputHTMLAttributes<HTMLInputElement>) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

const TYPING_PAUSE_MS = 200;

/** A search whose text is one of the URL's parameters. */
export function Search({ label, param = "q" }: { label: string; param?: string }) {
  const applied = useRoute().params[param] ?? "";
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParams({ [param]: typed });
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [param, typed]);
  return (
    <label className="search">
      <Icon name="search" />
      <input
        {...VERBATIM}
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? applied}
        onChange={(event) => setTyped(event.target.value)}
      />
    </label>
  );
}
