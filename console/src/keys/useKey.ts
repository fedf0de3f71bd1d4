import { useEffect } from "react";
import type { KeyServiceDescribeResponse } from "rung-api";

import { type Query, useQuery } from "../api/queries";
import { link, redirect, type Screen, screenOfType } from "../route";

/** Describes the key that a screen shows. If it holds what another screen shows, goes there. */
export function useKey(key: string, screen: Screen): Query<KeyServiceDescribeResponse> {
  const query = useQuery("Key.Describe", { key });
  const home = query.data?.type ? screenOfType(query.data.type) : screen;
  useEffect(() => {
    if (home !== screen) redirect(link(home, key));
  }, [key, screen, home]);
  return home === screen ? query : {};
}
