// What the user's token may do. The server enforces it; the console only offers no more.
import { createContext, useContext } from "react";

const ROLES = ["read", "write", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

export class Access {
  constructor(
    /** The token's name. */
    readonly name: string,
    readonly role: string,
    readonly prefix: string,
  ) {}

  may(role: Role): boolean {
    return ROLES.findIndex((known) => known === this.role) >= ROLES.indexOf(role);
  }

  /** The start of a name, as searched for, with the token's prefix if the user left that out. */
  within(start: string): string {
    if (this.prefix.startsWith(start)) return this.prefix;
    return start.startsWith(this.prefix) ? start : this.prefix + start;
  }
}

export const AccessContext = createContext(new Access("", "read", ""));
export const useAccess = (): Access => useContext(AccessContext);
