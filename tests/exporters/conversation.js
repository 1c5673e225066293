export const QUESTIONS = ['Is the fig sapling in stock?', 'How often should I water it?'];
export const ANSWERS = ['Yes, four are left in aisle C.', 'Twice a week in its first summer.'];
