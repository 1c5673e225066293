export type ReviewStore = object;
