// The browser's two storages. One that blocks a site's data throws at the very mention of them.
type Items = Pick<Storage, "getItem" | "setItem" | "removeItem">;

function open(name: "localStorage" | "sessionStorage"): Items {
  try {
    return window[name];
  } catch {
    const items = new Map<string, string>();
    return {
      getItem: (key) => items.get(key) ?? null,
      setItem: (key, value) => items.set(key, value),
      removeItem: (key) => items.delete(key),
    };
  }
}

export const tabStorage = open("sessionStorage");
export const deviceStorage = open("localStorage");
