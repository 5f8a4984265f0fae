/** Apart from the policy's schema, so that naming the row loads nothing. */
export const POLICY_ROW = 'supreme-policy'
