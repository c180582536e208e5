/** The token and the open document are in the fragment, which a browser sends to no server. */
export function fromAddress(key: "token" | "doc"): string | null {
  return new URLSearchParams(location.hash.slice(1)).get(key);
}

export function addressOf(documentId: string | null): string {
  return `#${new URLSearchParams({ token: fromAddress("token") ?? "", ...(documentId && { doc: documentId }) })}`;
}

export function openDocument(documentId: string | null): void {
  location.hash = addressOf(documentId);
}
