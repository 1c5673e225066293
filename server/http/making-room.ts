import type { Route } from './route.js';

/** Besides every DELETE: logging in, tightening retention, and removing all telemetry. */
const WAYS_TO_MAKE_ROOM = ['post /api/login', 'patch /api/settings', 'post /api/reset-database'];

/** Has the routes with which people free a full disk call `release` first, since they need some space themselves. */
export function withRoomToDelete(routes: Route[], release: () => unknown): Route[] {
  return routes.map((route) => {
    if (route.method !== 'delete' && !WAYS_TO_MAKE_ROOM.includes(`${route.method} ${route.path}`))
      return route;
    return {
      ...route,
      handle(context) {
        release();
        return route.handle(context);
      },
    };
  });
}
